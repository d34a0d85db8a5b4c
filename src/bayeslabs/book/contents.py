"""The pages of a book."""

from pathlib import Path

from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml
from yaml import YAMLError

from bayeslabs.errors import UserError
from bayeslabs.notebooks.myst import Source, read


def pages(root: Path, toc: Path) -> list[Path]:
    """The files that a table of contents lists."""
    try:
        names = list(parse_toc_yaml(toc))
    except (MalformedError, YAMLError) as error:
        raise UserError(f"{toc} is not a valid table of contents: {error}") from error
    found = []
    for name in names:
        candidates = (root / f"{name}{suffix}" for suffix in (".md", ".ipynb", ""))
        path = next(filter(Path.is_file, candidates), None)
        if path is None:
            raise UserError(f"_toc.yml lists {name}, but there is no {name}.md or {name}.ipynb.")
        found.append(path)
    return found


def shown_with_outputs(paths: list[Path]) -> list[Source]:
    """The pages that the site executes: MyST notebooks that need nothing but the package."""
    sources = (read(path) for path in paths if path.suffix == ".md")
    return [source for source in sources if source.runnable and not source.needs]
