<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/query">
    <file>mr-answer-view.ui</file>
    <file>mr-chart-view.ui</file>
    <file>mr-query-panel.ui</file>
    <file>mr-usage-panel.ui</file>
  </gresource>
</gresources>
