"""Learns a robot's head from one loudspeaker, with odometry to label the angles."""
