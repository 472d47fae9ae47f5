<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/shell">
    <file>mr-contexts-dialog.ui</file>
    <file>mr-menus.ui</file>
    <file>mr-navigator-row.ui</file>
    <file>mr-navigator.ui</file>
    <file>mr-problems-panel.ui</file>
    <file>mr-shortcuts.ui</file>
    <file>mr-start-page.ui</file>
    <file>mr-tabs.ui</file>
    <file>mr-welcome-page.ui</file>
    <file>mr-workbench.ui</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/css">
    <file>shell.css</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/icons/scalable/actions">
    <file>mr-connection-symbolic.svg</file>
    <file>mr-context-symbolic.svg</file>
    <file>mr-datastore-symbolic.svg</file>
    <file>mr-mapping-symbolic.svg</file>
    <file>mr-variable-symbolic.svg</file>
    <file>org.millrace.Designer.svg</file>
  </gresource>
</gresources>
