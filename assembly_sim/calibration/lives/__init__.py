"""Turn a history into lives and ages. Nothing here looks at an export."""
