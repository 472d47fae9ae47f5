/* Asks how often to repeat a job, and starts it. */
#pragma once

#include "panels/mr-job.h"

void mr_repeat_dialog_present (GtkWidget *parent, MrJob *job);
