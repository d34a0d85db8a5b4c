"""Put the course inside a wheel, as bayeslabs/course. An editable install reads the checkout."""

import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version == "editable":
            return
        sys.path.insert(0, str(Path(self.root) / "src"))
        from bayeslabs.course import Audience, Course

        for name, path in Course(Path(self.root)).files(Audience.AUTHOR).items():
            if not self.build_config.path_is_excluded(name):
                build_data["force_include"][str(path)] = f"bayeslabs/course/{name}"
