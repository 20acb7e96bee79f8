"""Learn when to service an assembly line's stations, and where their tasks go meanwhile."""
