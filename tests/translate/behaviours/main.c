// Usage: behaviours [NAME [SIZE [ARGUMENT...]]]
// Runs one behaviour, or lists them with their shares. Status 77 means that it cannot run here.
#include "behaviours.h"

#include "../../workloads/known.h"

extern const struct behaviour rows[] __asm__("__start_behaviours"), rows_end[] __asm__("__stop_behaviours");

char **arguments;
long size;

void work(void)
{
    run_instructions(size);
}

void *work_in_thread(void *unused)
{
    work();
    return unused;
}

void require(bool is_true, const char *text)
{
    if (is_true)
        return;
    fprintf(stderr, "not true: %s (%s)\n", text, strerror(errno));
    _exit(99);
}

void skip(const char *reason)
{
    puts(reason);
    exit(77);
}

char **command_for(const char *name)
{
    static char *command[4];
    command[0] = arguments[0];
    command[1] = (char *)name;
    command[2] = arguments[2];
    return command;
}

void become(const char *name)
{
    execv("/proc/self/exe", command_for(name));
    perror("execv");
    _exit(99);
}

void show_end_of(pid_t child)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, __WALL) == child);
    if (WIFEXITED(status))
        printf("exited with %d\n", WEXITSTATUS(status));
    else
        printf("killed by %d\n", WTERMSIG(status));
}

void show_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        skip("needs /proc");
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte ? byte : '\n');
    fclose(file);
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 18);
    REQUIRE(pthread_create(&thread, &attributes, function, argument) == 0);
    return thread;
}

void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

sigset_t mask_one(int how, int number)
{
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, &before);
    return before;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    arguments = argv;
    size = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (const struct behaviour *row = rows; row != rows_end; row++) {
        if (argc < 2 && row->shares != HELPER)
            printf("%s %ld\n", row->name, row->shares);
        if (argc >= 2 && strcmp(row->name, argv[1]) == 0) {
            row->run();
            return 0;
        }
    }
    return argc < 2 ? 0 : 99;
}
