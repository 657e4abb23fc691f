"""What can be chosen about the guard."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting

# Names the process that the guard must not outlive; it may be gone before the guard has started.
PARENT_VARIABLE = "ACTIVE_LOCALIZATION_GUARD_PARENT"


@dataclass(frozen=True)
class GuardSettings(Settings):
    """The link to a real base, and how far it may roam."""

    driver: str = setting(
        "own",
        "Who drives the base: our planner on `cmd_vel`, or Nav2 to the poses that it chooses.",
        choices=("own", "nav2"),
    )
    cmd_vel_type: str = setting(
        "twist_stamped", "The type of `cmd_vel` to start with.", choices=("twist", "twist_stamped")
    )
    follow_subscribers: bool = setting(
        True, "While idle, change to the type that the base listens for."
    )
    search_radius_m: float = setting(
        15.0, "A search stays this near to where it began: across a large flat.", "m", (0.5, 100)
    )
    stale_after_s: float = setting(
        0.4, "An input that is silent for this long stops the base.", "s", (0.1, 5)
    )
    hiccup_s: float = setting(
        0.6, "An order lapses once the base has been held for this long.", "s", (0, 10)
    )
    expects_hazard_reports: bool = setting(
        False, "The base has cliff sensors, so say when it does not publish `hazard_detection`."
    )
