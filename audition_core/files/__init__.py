"""Reading tables and YAML as people save them, and writing results safely."""
