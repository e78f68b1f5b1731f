"""What questions cost people, and how late and how noisily they answer."""
