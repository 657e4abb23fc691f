"""Read by both pip and colcon."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "active_localization"
MESSAGES = ("std", "geometry", "nav", "sensor", "visualization", "diagnostic", "rosgraph")
PACKAGES = (
    NAME,
    "array_triangulation",
    "audition_core",
    "binaural_frontend",
    "localizer",
    "mce_planner",
    "sim_bridge",
)
EXECUTABLES = (
    "array_listener",
    "binaural_frontend",
    "ear_capture",
    "ears",
    "gazebo_ears",
    "guard",
    "localizer",
    "mce_planner",
    "multi_array",
    "sim_bridge",
    "sim_reporter",
    "sim_site",
    "viewer",
)
DASK = ["dask[distributed]"]
BENCH = ["gammatone", "playwright"]


def files(pattern):
    """The paths that match, as setuptools wants them."""
    return sorted(map(str, Path().glob(pattern)))


def ros_wheels(distribution):
    """Community builds of rclpy and the standard messages."""
    names = ["rclpy[fastrtps]", "std-srvs", *(f"{name}-msgs" for name in MESSAGES)]
    return [f"ros-{distribution}-{name}" for name in names]


setup(
    name=NAME,
    version="0.3.0",
    description="Tells where a sound is, with a robot that moves so as to hear better",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[*PACKAGES, *(f"{name}.*" for name in PACKAGES)]),
    package_data={"": ["data/*.*", "data/speech/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch/*.launch.py")),
        (f"share/{NAME}/config", files("config/*.*")),
        (f"share/{NAME}/config/gazebo", files("config/gazebo/*")),
        (f"share/{NAME}/hook", ["resource/command_path.dsv"]),
    ],
    # The lower bounds are Ubuntu 24.04's packages.
    install_requires=[
        "h5py>=3.10",
        "jinja2>=3.1",
        "joblib>=1.3",
        "matplotlib>=3.6",
        "numpy>=1.26",
        "pillow>=10",
        "psutil>=5.9",
        "pyproj>=3.6",
        "pyroomacoustics>=0.8",
        "pyyaml>=6",
        "rosbags>=0.10.11",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "shapely>=2",
        "sounddevice>=0.4.6",
        "soundfile>=0.12",
        "threadpoolctl>=3.1",
        "tornado>=6.4",
        "tqdm>=4.66",
        "transforms3d>=0.4.1",
        "tzdata",
        "xstatic-leaflet>=1.9.3",  # For the view and a survey's report.
    ],
    extras_require={
        "ros": ros_wheels("jazzy"),
        "ros-kilted": ros_wheels("kilted"),
        "dask": DASK,
        "bench": BENCH,
        "test": ["hypothesis", "pytest>=7.4", "pytest-xdist>=3.2", *DASK, *BENCH],
        "lint": ["import-linter", "mypy", "ruff", "types-psutil", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            f"active-localization = {NAME}.cli:main",
            *(f"{name} = {NAME}.graph.executables:main" for name in EXECUTABLES),
        ]
    },
)
