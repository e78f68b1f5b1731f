"""Reading tables and time series as people save them."""
