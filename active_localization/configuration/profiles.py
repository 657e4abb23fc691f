"""The bases that are known by name. Speeds and sizes are their makers' figures."""

PROFILES: dict[str, dict[str, object]] = {
    "turtlebot3_burger": {
        "max_speed_m_s": 0.22,
        "max_turn_rad_s": 2.84,
        "wheel_separation_m": 0.16,
        "footprint_radius_m": 0.1,
        "lidar_x_m": -0.032,
        "lidar_clockwise": True,
    },
    "turtlebot3_waffle": {"lidar_x_m": -0.064, "lidar_clockwise": True},
    "turtlebot4": {
        "max_speed_m_s": 0.306,
        "max_turn_rad_s": 1.9,
        "wheel_separation_m": 0.233,
        "footprint_radius_m": 0.175,
        "lidar_x_m": -0.04,
        "lidar_yaw_deg": 90.0,
        "lidar_clockwise": True,
        "expects_hazard_reports": True,
        "tf_in_namespace": True,
        "lidar_blind_m": 0.175,  # It is round, and its tower's posts stand round the lidar.
    },
    # It may be any robot, so it is taken to be slow and wide until the settings say otherwise.
    "diff_drive_controller": {
        "max_speed_m_s": 0.2,
        "max_turn_rad_s": 1.0,
        "wheel_separation_m": 0.4,
        "footprint_radius_m": 0.35,
        "cmd_vel_topic": "diff_drive_controller/cmd_vel",
        "odom_topic": "diff_drive_controller/odom",
    },
}
