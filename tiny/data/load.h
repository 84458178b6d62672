// Data sets from files. docs/data.md lists the forms that are read, and their limits.
#pragma once

#include <string>

#include "../model/sound.h"
#include "formats/load_options.h"
#include "pictures/picture.h"

namespace tiny {

// Reads IDX, CSV, .npz or CIFAR-10 files, given one of them or their folder, or a folder of
// pictures, recordings or sounds with one subfolder a class. For a text model, it does what
// load_text does.
Data load_data(const std::string& path, const LoadOptions& options = {});

// Reads a file of UTF-8 text, whose end becomes the test split, or a folder with train.txt and
// test.txt. Unless the options' model has a vocabulary, each character is a token.
Data load_text(const std::string& path, LoadOptions options = {});

// The same for samples that a program holds: it gives what an .npz file of them would give.
Data load_data(const Dataset& samples, const LoadOptions& options = {});

// The same for sounds that a program holds. `labels` names the class of each sound. It may be empty
// if the options need no answers.
Data load_sounds(std::span<const Sound> sounds, std::span<const std::string> labels,
                 const LoadOptions& options = {});

// Samples to predict, without labels: one from a picture, or all those in a file of data.
Dataset load_samples(const std::string& path, Shape input, const ModelInfo& model = {});

// The same for a long recording. `test` gets its windows, and `test_windows` gets their times. A
// `stride` of 0 is the model's stride.
Data load_windows(const std::string& path, Shape input, const ModelInfo& model, int stride = 0);

namespace detail {
std::string find_sample(const char* this_header);
}

// The folder of the 5,000 MNIST digits that come with the library, for load_data.
inline std::string bundled_sample() { return detail::find_sample(__FILE__); }

}  // namespace tiny
