"""An agent that is driven by real readings and real people's answers, and its journal."""
