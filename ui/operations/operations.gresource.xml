<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/operations">
    <file>mr-advice-group.ui</file>
    <file>mr-agent-dialog.ui</file>
    <file>mr-agent-panel.ui</file>
    <file>mr-delivery-list.ui</file>
    <file>mr-job-row.ui</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/icons/scalable/actions">
    <file>mr-action-symbolic.svg</file>
    <file>mr-agent-symbolic.svg</file>
    <file>mr-condition-symbolic.svg</file>
  </gresource>
</gresources>
