"""Work that libraries repeat for every command is done once in a test process.

No result changes. The commands that tests start as subprocesses take none of these shortcuts.
"""

import pickle

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.hydra import Hydra


def remember(patch, owner, name, key_of):
    """Make a method return a copy of its first result for each key."""
    method, results = getattr(owner, name), {}

    def remembering(*arguments, **options):
        key = key_of(*arguments, **options)
        if key not in results:
            results[key] = pickle.dumps(method(*arguments, **options))
        return pickle.loads(results[key])

    patch.setattr(owner, name, remembering)


def compose_configs_once(patch):
    """Hydra reads each file once, and merges each choice of files once.

    It still parses and applies every command's overrides.
    """

    def place_of_file(repo, config_path):
        return repr((repo.get_sources(), config_path))

    def choice_of_files(loader, defaults, repo):
        files = [(file.config_path, file.package, file.primary) for file in defaults]
        return repr((repo.get_sources(), files))

    def get_mode(hydra, config_name, overrides):
        """Hydra composes a whole config to learn the mode, which only these two keys can set."""
        may_be_set = any("study" in text or "hydra.mode" in text for text in overrides)
        return composed_mode(hydra, config_name, overrides) if may_be_set else None

    composed_mode = Hydra.get_mode
    patch.setattr(Hydra, "get_mode", get_mode)
    remember(patch, ConfigLoaderImpl, "_compose_config_from_defaults_list", choice_of_files)
    remember(patch, ConfigRepository, "load_config", place_of_file)
