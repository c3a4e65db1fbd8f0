"""MkDocs hooks that add to the site what lies outside docs/.

That is the README, the changelog, each source file that a page links to, and the two references.
The pages themselves keep the links that work in a checkout.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
TOP_PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
DOXYGEN = ROOT / "build/site-cpp"
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
CODE = re.compile(r"(^```.*?^```|`[^`\n]*`)", re.DOTALL | re.MULTILINE)
LANGUAGES = {".cff": "yaml", ".cu": "cuda", ".cuh": "cuda", ".f": "fortranfixed", ".hpp": "cpp", "": "text"}


def address(path: Path) -> str:
    """Where a file or folder of the repository is on the site."""
    if path in TOP_PAGES:
        return TOP_PAGES[path]
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"source/{path.relative_to(ROOT).as_posix()}.md"


def text_of(path: Path) -> str:
    """As Markdown: a page as it is, a folder as a list, and any other file as code."""
    title = f"---\nsearch:\n  exclude: true\n---\n# `{path.relative_to(ROOT)}`\n\n"
    if path.is_dir():
        return title + "".join(
            f"- [{file.name}]({path.name}/{file.name})\n" for file in sorted(path.iterdir())
        )
    if path.suffix == ".md":
        return path.read_text()
    return f"{title}```{LANGUAGES.get(path.suffix, path.suffix[1:])}\n{path.read_text()}```\n"


def translate(path: Path) -> tuple[str, list[Path]]:
    """The page's text for the site, and the files outside docs/ that it links to."""
    outside = []

    def relink(match: re.Match[str]) -> str:
        target = (path.parent / match[0]).resolve()
        if not target.exists():
            raise PluginError(f"{path.relative_to(ROOT)} links to {match[0]}, which does not exist")
        if not target.is_relative_to(DOCS):
            outside.append(target)
        return os.path.relpath(address(target), Path(address(path)).parent)

    # Odd pieces are code. In a table's code GitHub wants bars escaped, and MkDocs does not.
    pieces = CODE.split(text_of(path))
    pieces[::2] = [LINK.sub(relink, piece) for piece in pieces[::2]]
    pieces[1::2] = [piece if piece.startswith("```") else piece.replace(r"\|", "|") for piece in pieces[1::2]]
    return "".join(pieces), outside


def on_config(config: MkDocsConfig) -> None:
    """Each row of the README's table of pages is a section of the menu."""
    table = (ROOT / "README.md").read_text().split("\n## Manual\n")[1].split("\n## ")[0]
    sections = [
        {title: [{name: address(ROOT / path)} for name, path in re.findall(r"\[(.*?)\]\((.*?)\)", links)]}
        for title, links in re.findall(r"^\| (.*?) \| (\[.*) \|$", table, re.MULTILINE)
    ]
    references = [{"Python": "python-reference.md"}, {"C++ and C": "cpp/index.html"}]
    config.nav = [{"Home": "index.md"}, *sections, {"Reference": references}]


def on_files(files: Files, config: MkDocsConfig) -> None:
    waiting, done = [*TOP_PAGES, *DOCS.glob("*.md")], set()
    while waiting:
        path = waiting.pop()
        if path in done:
            continue
        done.add(path)
        text, outside = translate(path)
        waiting += outside
        if page := files.get_file_from_path(address(path)):
            page.content_string = text
        else:
            listed = InclusionLevel.INCLUDED if path in TOP_PAGES else InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, address(path), content=text, inclusion=listed))

    python = "# Python reference\n\n::: hpp\n    options:\n      heading_level: 2\n"
    files.append(File.generated(config, "python-reference.md", content=python))
    for path in DOXYGEN.rglob("*.*"):
        files.append(File.generated(config, f"cpp/{path.relative_to(DOXYGEN)}", abs_src_path=str(path)))
