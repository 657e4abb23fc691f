"""What has been heard, and how likely it is for a source in each place."""
