"""Work across processes and machines: their clocks, how nodes keep time, and workers."""
