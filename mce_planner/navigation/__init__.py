"""Getting round what the lidar sees."""
