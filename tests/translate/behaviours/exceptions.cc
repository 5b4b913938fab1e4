// Exceptions, for which the unwinder reads return addresses from the stack.
#include <stdexcept>

namespace
{
int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

__attribute__((noinline)) void descend(int depth)
{
    Guard guard;
    if (depth == 0)
        throw std::runtime_error("bottom");
    if (depth > 0)
        descend(depth - 1);
}
} // namespace

extern "C" int throw_and_catch(int times)
{
    for (int i = 0; i < times; i++) {
        try {
            descend(i % 10);
        } catch (const std::exception &) {
            destroyed += 1000;
        }
    }
    return destroyed;
}
