<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- Each file is named after the module in it. -->
  <gresource prefix="/millrace/modules">
  </gresource>
</gresources>
