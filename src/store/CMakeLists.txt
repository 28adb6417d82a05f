cronwright_module(store PUBLIC model)
