/* What is worth finding out only once about a project. Private to core/model. */
#pragma once

#include "model/mr-project.h"

/* Returns: a flag for atomic use, which any change to @self clears: its mappings form no ring. */
int *mr_project_get_ringless (const MrProject *self);
