"""Other programs' directions: HARKBird and ODAS."""
