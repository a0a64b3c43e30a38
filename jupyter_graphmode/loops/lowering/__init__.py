"""From one array operation to writes of terms. Imports `analysis`, `terms` and `machines`."""
