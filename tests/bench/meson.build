if build_designer
  executable('bench-canvas', 'bench-canvas.c', dependencies: [ui, test_support])
endif
