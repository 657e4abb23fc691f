"""From two ear signals to ITD, ILD, IC and bearing evidence."""
