sources += files('fill.c', 'function_cache.c', 'look_up.c', 'spellings.c')
