<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/workflows">
    <file>mr-step-box.ui</file>
    <file>mr-workflow-page.ui</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/icons/scalable/actions">
    <file>mr-workflow-symbolic.svg</file>
  </gresource>
</gresources>
