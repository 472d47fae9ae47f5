#include "shell/mr-pages.h"

#include "editors/mr-connection-page.h"
#include "editors/mr-datastore-page.h"
#include "editors/mr-mapping-page.h"
#include "editors/mr-module-page.h"
#include "operations/mr-alert-page.h"
#include "review/mr-test-page.h"
#include "shell/mr-variable-page.h"
#include "warehouse/mr-control-page.h"
#include "workflows/mr-workflow-page.h"

MrPage *
mr_pages_new (MrDocument *document, MrObjectKind kind, const char *name)
{
  switch (kind)
    {
    case MR_OBJECT_CONNECTION:
      return mr_connection_page_new (document, name);
    case MR_OBJECT_CONTROL:
      return mr_control_page_new (document, name);
    case MR_OBJECT_DATASTORE:
      return mr_datastore_page_new (document, name);
    case MR_OBJECT_MAPPING:
      return mr_mapping_page_new (document, name);
    case MR_OBJECT_MODULE:
      return mr_module_page_new (document, name);
    case MR_OBJECT_TEST:
      return mr_test_page_new (document, name);
    case MR_OBJECT_VARIABLE:
      return mr_variable_page_new (document, name);
    case MR_OBJECT_WORKFLOW:
      return mr_workflow_page_new (document, name);
    case MR_OBJECT_ACTION:
    case MR_OBJECT_CONDITION:
      return mr_alert_page_new (document, kind, name);
    default:
      return NULL;
    }
}
