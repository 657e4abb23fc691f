# All confirmed sources, in the order of their ids.
std_msgs/Header header
Source[] sources
