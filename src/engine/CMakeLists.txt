cronwright_module(engine PUBLIC config runner scheduler store TEST blocks operations)
