<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/css">
    <file>review.css</file>
  </gresource>
</gresources>
