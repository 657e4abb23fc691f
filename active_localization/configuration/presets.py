"""Named sets of settings."""

PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "paper": {
        "estimator": "regression",
        "strategy": "one_step",
        "stop_when_found": False,
        "search_other_rooms": False,
        "particles": 500,
        "source_diffusion_m2_s": 0.001,
        "outlier_filter": "variance",
        "window_s": 0.1,
        "separate_sounds": True,
    },
}
PRESETS["paper_bearing_only"] = {**PRESETS["paper"], "estimator": "bearing_only"}
