"""Gymnasium and PettingZoo environments. Importing this package registers the Gymnasium ones.

The version in an id rises whenever the dynamics, the observation or the actions change.
"""

from itertools import product

import gymnasium

for _version, _role in product((0, 1), ("maintenance", "reassignment")):
    gymnasium.register(
        f"AssemblySim/{_role.title()}-v{_version}",
        entry_point="assembly_sim.envs.single:RoleEnv",
        vector_entry_point="assembly_sim.envs.vector:RoleVectorEnv",
        kwargs={"role": _role} | ({"version": _version} if _version else {}),
    )
