<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/canvas">
    <file>mr-canvas-node.ui</file>
    <file>mr-canvas-pane.ui</file>
    <file>mr-mapping-page.ui</file>
    <file>mr-subject-dialog.ui</file>
    <file>mr-target-dialog.ui</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/css">
    <file>canvas.css</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/icons/scalable/actions">
    <file>mr-canvas-arrange-symbolic.svg</file>
    <file>mr-column-key-symbolic.svg</file>
    <file>mr-component-aggregate-symbolic.svg</file>
    <file>mr-component-distinct-symbolic.svg</file>
    <file>mr-component-expression-symbolic.svg</file>
    <file>mr-component-filter-symbolic.svg</file>
    <file>mr-component-input-symbolic.svg</file>
    <file>mr-component-join-symbolic.svg</file>
    <file>mr-component-lookup-symbolic.svg</file>
    <file>mr-component-native-symbolic.svg</file>
    <file>mr-component-output-symbolic.svg</file>
    <file>mr-component-pivot-symbolic.svg</file>
    <file>mr-component-previous-symbolic.svg</file>
    <file>mr-component-recursive-symbolic.svg</file>
    <file>mr-component-reuse-symbolic.svg</file>
    <file>mr-component-set-symbolic.svg</file>
    <file>mr-component-sort-symbolic.svg</file>
    <file>mr-component-source-symbolic.svg</file>
    <file>mr-component-split-symbolic.svg</file>
    <file>mr-component-target-symbolic.svg</file>
    <file>mr-component-unpivot-symbolic.svg</file>
    <file>mr-component-values-symbolic.svg</file>
    <file>mr-component-window-symbolic.svg</file>
    <file>mr-pane-bottom-symbolic.svg</file>
    <file>mr-pane-side-symbolic.svg</file>
  </gresource>
</gresources>
