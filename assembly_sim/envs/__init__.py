"""Gymnasium and PettingZoo environments. Importing this package registers the Gymnasium ones.

The version in an id rises whenever the dynamics, the observation or the actions change.
"""

import gymnasium

gymnasium.register(
    "AssemblySim/Maintenance-v0",
    entry_point="assembly_sim.envs.single:RoleEnv",
    vector_entry_point="assembly_sim.envs.vector:RoleVectorEnv",
    kwargs={"role": "maintenance"},
)
gymnasium.register(
    "AssemblySim/Reassignment-v0",
    entry_point="assembly_sim.envs.single:RoleEnv",
    vector_entry_point="assembly_sim.envs.vector:RoleVectorEnv",
    kwargs={"role": "reassignment"},
)
