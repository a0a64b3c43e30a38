"""What happened while a cell ran. Of the runtime, may import only `options` and `faults`."""
