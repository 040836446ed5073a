<?xml version="1.0" encoding="UTF-8"?>
<!-- What the classpaths in the directories below share. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>bale.interop</groupId>
  <artifactId>parent</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <hadoop.version>3.5.0</hadoop.version>
    <aircompressor.version>2.0.3</aircompressor.version>
    <lz4.version>1.17.1</lz4.version>
  </properties>
  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId><version>3.8.0</version>
        <configuration>
          <rules>
            <requireJavaVersion><version>25</version></requireJavaVersion>
            <requireMavenVersion><version>3.10</version></requireMavenVersion>
          </rules>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
