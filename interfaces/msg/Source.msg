# A confirmed sound source.
uint32 id  # Never given to another
string status  # silent, searching or found
bool is_main
geometry_msgs/Point position  # z is above the floor
float64[4] covariance  # xx, xy, yx, yy
bool walking
geometry_msgs/Vector3 velocity
float64 level_db  # Relative to full scale, at 1 m
builtin_interfaces/Time first_heard
builtin_interfaces/Time last_heard
