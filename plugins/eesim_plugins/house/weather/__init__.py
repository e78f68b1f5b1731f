"""Weather sources and forecasts."""
