name: run_to_failure
priority: null         # who gets the crew: oldest, bottleneck, worn or soonest. Tuned with the rule; else oldest
cover: null            # cover a station that is down: none (the default), repairs or all
overhaul_after: null   # services after which the next planned job is an overhaul
inspect_every: null    # wear time between inspections: one number, or a list. Tuned with the rule
