// The two pages, each one HTML file with its style, script and data inside.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace tiny::detail {

using Json = nlohmann::json;

// CMake makes these from the files in page/.
extern const std::string_view explore_html, report_html;

// Puts the data into a page. Every "<" is escaped, so that a user's name cannot close the script
// element.
inline std::string with_json(std::string_view html, std::string_view json) {
  constexpr std::string_view place = "\"DATA\"";
  const size_t at = html.find(place);
  std::string page(html.substr(0, at));
  for (const char byte : json) {
    byte == '<' ? page.append("\\u003c") : page.append(1, byte);
  }
  return page.append(html.substr(at + place.size()));
}

inline std::string with_data(std::string_view html, const nlohmann::json& data) {
  return with_json(html, data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

// The JSON that with_json put into a page. Empty if the text is not such a page.
inline std::string_view data_in_page(std::string_view page) {
  constexpr std::string_view tag = R"(<script id="data" type="application/json">)";
  const size_t at = page.find(tag);
  if (at == std::string_view::npos) return {};
  page.remove_prefix(at + tag.size());
  return page.substr(0, page.find('<'));
}

}  // namespace tiny::detail
