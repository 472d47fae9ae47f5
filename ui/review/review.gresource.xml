<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/css">
    <file>review.css</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/review">
    <file>mr-changes-view.ui</file>
    <file>mr-lineage-view.ui</file>
    <file>mr-link-view.ui</file>
    <file>mr-mapping-change.ui</file>
    <file>mr-releases-view.ui</file>
    <file>mr-review-panel.ui</file>
    <file>mr-test-page.ui</file>
    <file>mr-test-results.ui</file>
  </gresource>
</gresources>
