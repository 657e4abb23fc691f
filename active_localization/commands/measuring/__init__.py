"""The commands that measure the product itself: accuracy, speed and endurance."""
