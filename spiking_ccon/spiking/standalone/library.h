// The entry point of a network that is built as a library. `library.py` calls it once per loaded copy.
#include <exception>

extern "C" __attribute__((visibility("default"), used)) int sccon_run(
    int input, int output, const char* folder, double (*function)(double*), double* arguments, int* stop) {
    harness::input = fdopen(dup(input), "rb");
    harness::output = fdopen(dup(output), "wb");
    harness::folder = folder;
    harness::function = function;
    harness::arguments = arguments;
    harness::stop = stop;
    char* words[] = {nullptr};
    int status = 1;
    try {
        brian_main(1, words);
    } catch (const harness::Answered&) {
        status = 0;
    } catch (const std::exception&) {
    }
    _dealloc_arrays();
    fclose(harness::input);
    fclose(harness::output);
    return status;
}
