#include "engine/translate/runner/identity.h"

#include <linux/prctl.h>

#include "engine/translate/runner/shared.h"

void identity_inherit(struct thread *thread, struct ledger_task parent, bool is_thread)
{
    if (!orders->divides_tasks)
        return;
    parent.id = 0;
    parent.process = is_thread ? parent.process : thread->record;
    thread_record(thread)->task = parent;
}

void identity_note_id(struct thread *thread)
{
    if (orders->divides_tasks)
        thread_record(thread)->task.id = (int32_t)SYSTEM(gettid);
}

void identity_note_exec(struct thread *thread)
{
    if (!orders->divides_tasks)
        return;
    struct ledger_task *task = &thread_record(thread)->task;
    identity_note_id(thread);
    SYSTEM(prctl, PR_GET_NAME, task->name);
    memcpy(task->program, task->name, sizeof task->program);
    task->execs++;
}

// A program's own filter might punish the call.
void identity_note_name(struct thread *thread)
{
    if (orders->divides_tasks && !thread->process->is_filtered)
        SYSTEM(prctl, PR_GET_NAME, thread_record(thread)->task.name);
}
