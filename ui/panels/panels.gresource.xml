<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer">
    <file>mr-history-panel.ui</file>
    <file>mr-journals-panel.ui</file>
    <file>mr-live-panel.ui</file>
    <file>mr-reading.ui</file>
    <file>mr-report-view.ui</file>
    <file>mr-run-button.ui</file>
  </gresource>
</gresources>
