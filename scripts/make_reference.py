"""Write docs/reference/settings.md from the declared settings. A test checks that it is current."""

from pathlib import Path

from active_localization.configuration.nodes import ALL_SETTINGS, NODES
from active_localization.configuration.presets import PRESETS
from active_localization.configuration.profiles import PROFILES
from array_triangulation.site_file.keys import ARRAY_KEYS, SITE_KEYS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "settings.md"
INTRODUCTION = """# Settings

<!-- Written by scripts/make_reference.py. -->

A setting has one name everywhere. In rising order of precedence it comes from:

| Source | Command line | Launch file |
| --- | --- | --- |
| A calibrated head | `--head head.npz` | `head:=head.npz` |
| A preset | `--preset paper` | `preset:=paper` |
| A base's profile | `--profile turtlebot4` | `profile:=turtlebot4` |
| A YAML file of `name: value` lines | `--config FILE` | `config:=FILE` |
| One assignment | `--set t60_s=0.3`, or a flag such as `--t60` | `t60_s:=0.3` |

Paths in a YAML file are relative to it. A ROS parameter file for `/**` serves too. Each setting is
also a parameter of the nodes that read it. Those marked live can be changed with `ros2 param set`.
"""
SITE_INTRODUCTION = """These keys describe each of a [site](../field/surveys.md#the-site-file)'s
`arrays`. Above that list they hold for all, except `start` and `deployments`, and those of the
second table.
"""


def page() -> str:
    """The whole page."""
    lines, seen = [INTRODUCTION], set()
    for kind in ALL_SETTINGS:
        if seen >= set(kind.declarations()):
            continue
        lines += [f"## {kind.__name__.removesuffix('Settings')}", ""]
        lines += ["| Name | Default | Allowed | Meaning | Nodes |", "| --- " * 5 + "|"]
        for name, declared in kind.declarations().items():
            if name in seen:
                continue
            seen.add(name)
            nodes = [n.name for n in NODES if any(name in s.declarations() for s in n.settings)]
            default = str(declared.default).lower()
            cells = [
                f"`{name}`",
                f"`{default}`" if default else "",
                f"{declared.allowed} {declared.unit}".strip(),
                declared.help + " **Live.**" * declared.live,
                ", ".join(nodes) or "the graph",
            ]
            lines.append("| " + " | ".join(cells) + " |")
        lines.append("")
    lines += [
        "## Presets and profiles",
        "",
        "| Name | Differs from the defaults in |",
        "| --- | --- |",
    ]
    for name, values in (PRESETS | PROFILES).items():
        changes = ", ".join(f"`{key}: {value}`" for key, value in values.items())
        lines.append(f"| `{name}` | {changes or 'nothing'} |")
    lines += ["", "## Site files", "", SITE_INTRODUCTION, "| Key | Meaning |", "| --- | --- |"]
    lines += [f"| `{key}` | {declared.help} |" for key, declared in ARRAY_KEYS.items()]
    lines += ["", "| Key of the whole site | Meaning |", "| --- | --- |"]
    lines += [f"| `{key}` | {meaning} |" for key, meaning in SITE_KEYS.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
