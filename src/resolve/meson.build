sources += files('fill.c', 'look_up.c', 'spellings.c', )
