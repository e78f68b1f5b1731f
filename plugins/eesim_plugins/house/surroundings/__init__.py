"""Weather, prices and whereabouts, lined up on one clock and placed on the calendar."""
